#include "models/ni/depacketizer.h"

#include <cassert>

#include "models/packet/packet_codec.h"

namespace apevp {

using pipeline::kQueueCycles;
using Verdict = DataPath::Verdict;

void Depacketizer::receive(const Packet& packet) {
  auto job = std::make_unique<Job>();
  job->depacketizer = this;
  job->body = packet.body;
  if (packet.poisoned || !end_to_end_crc_holds(*packet.body)) job->verdict = Verdict::kCorrupt;
  job->arrived = edges_.next();
  jobs_.push(std::move(job));
  advance();
}

void Depacketizer::place(const BusSegments& target, DataPath::Placed done) {
  assert(commanded_ < jobs_.size());
  Job& job = *jobs_[commanded_++];
  if (job.verdict == Verdict::kOk) job.bursts = pipeline::split_into_bursts(target);
  job.done = std::move(done);
  job.commanded = edges_.next();
  advance();
}

void Depacketizer::advance() {
  while (store() || take_command() || take_turn() || take_response()) {
  }
}

bool Depacketizer::store() {
  if (stored_ == jobs_.size()) return false;
  Job& job = *jobs_[stored_];
  if (!stored_queue_.will_have(1) || !buffer_.will_have(job.words())) return false;
  const Cycle header = std::max(job.arrived, last_footer_ + 1);
  const Cycle extension = std::max({header + 1, stored_queue_.take(1), buffer_.take(job.words())});
  job.stored = last_footer_ = extension + job.words() + 1;
  ++stored_;
  return true;
}

bool Depacketizer::take_command() {
  if (begun_ != sent_ || begun_ == std::min(stored_, commanded_)) return false;
  const Job& job = *jobs_[begun_++];
  writer_free_ = std::max({writer_free_, job.commanded, job.stored + kQueueCycles});
  stored_queue_.release(1, writer_free_);
  return true;
}

bool Depacketizer::take_turn() {
  if (sent_ == begun_ || !response_queue_.will_have(1)) return false;
  Job& job = *jobs_[sent_];
  writer_free_ = std::max(writer_free_ + 1, response_queue_.take(1));
  if (!job.bursts.empty()) {
    writer_free_ += job.bursts[job.turn_ends.size()].beats() - 1;
    edges_.at(writer_free_, Callback::to<&Job::write>(&job));
  }
  job.turn_ends.push_back(writer_free_);
  if (job.turn_ends.size() < job.turns()) return true;
  buffer_.release(job.words(), writer_free_);
  ++sent_;
  return true;
}

bool Depacketizer::take_response() {
  if (answered_ == begun_) return false;
  Job& job = *jobs_[answered_];
  if (job.responses == job.turn_ends.size()) return false;
  Cycle response = std::max(job.turn_ends[job.responses] + kQueueCycles, last_response_ + 1);
  if (!job.bursts.empty()) {
    const Cycle answered = job.bursts[job.responses].answered;
    if (answered == 0) return false;
    response = std::max(response, answered);
  }
  last_response_ = response;
  response_queue_.release(1, response);
  if (++job.responses < job.turns()) return true;
  edges_.at(response, Callback::to<&Depacketizer::finish>(this));
  ++answered_;
  return true;
}

void Depacketizer::write(Job& job) {
  const pipeline::Burst& burst = job.bursts[job.written];
  memory_.write(burst.bytes, bytes_of(*job.body->payload) + burst.offset,
                [&job, index = job.written++](bool ok) {
                  job.bursts[index].answered = job.depacketizer->edges_.next();
                  if (!ok) job.verdict = Verdict::kBusError;
                  job.depacketizer->advance();
                });
}

void Depacketizer::finish() {
  const std::unique_ptr<Job> job = jobs_.pop();
  for (std::size_t* count : {&commanded_, &stored_, &begun_, &sent_, &answered_}) --*count;
  job->done(job->verdict);
}

}  // namespace apevp
