#include "models/ni/packetizer.h"

namespace apevp {
namespace {

// The beats at the start of a burst that complete no word, and so need not wait for the framer.
std::uint32_t quiet_beats(const pipeline::Burst& burst, bool ends_packet) {
  const std::uint32_t held = burst.offset % kWordBytes;
  if (!ends_packet && held + burst.bytes.length < kWordBytes) return burst.beats();
  return burst.beats() > 1 && held < burst.first_lane() ? 1 : 0;
}

// Whether the last beat spills into a word of its own.
bool spills(const pipeline::Burst& last) {
  const std::uint32_t in_last_word = (last.offset + last.bytes.length - 1) % kWordBytes + 1;
  const std::uint32_t in_last_beat =
      std::min(last.bytes.length, (last.first_lane() + last.bytes.length - 1) % kWordBytes + 1);
  return in_last_beat > in_last_word;
}

}  // namespace

void Packetizer::packetize(OpenBody body, const BusSegments& source, bool peer,
                           DataPath::Packetized done) {
  auto payload = std::make_shared<Payload>(payload_words(body->length));
  auto job = std::make_unique<Job>();
  job->packetizer = this;
  job->payload = bytes_of(*payload);
  body->payload = std::move(payload);
  job->body = std::move(body);
  job->bursts = pipeline::split_into_bursts(source);
  job->done = std::move(done);
  job->entry = edges_.next();
  job->peer = peer;
  jobs_.push(std::move(job));
  advance();
}

void Packetizer::advance() {
  while (framed_ < accepted_ && jobs_[framed_]->answered == jobs_[framed_]->bursts.size()) {
    frame(*jobs_[framed_++]);
  }
  while (accepted_ < jobs_.size() && queue_.will_have(1)) accept(*jobs_[accepted_++]);
}

void Packetizer::accept(Job& job) {
  job.entry = last_request_ = std::max({job.entry, last_request_, queue_.take(1)});
  for (std::size_t burst = 0; burst < job.bursts.size(); ++burst) {
    edges_.at(++last_request_, Callback::to<&Job::request>(&job));
  }
}

void Packetizer::request(Job& job) {
  const pipeline::Burst& burst = job.bursts[job.requested];
  memory_.read(burst.bytes, job.peer, job.payload + burst.offset,
               [&job, index = job.requested++](bool ok) {
                 job.bursts[index].answered = job.packetizer->edges_.next();
                 job.ok = job.ok && ok;
                 ++job.answered;
                 job.packetizer->advance();
               });
}

// These are the edges at which words enter the output register. They leave at the next.
void Packetizer::frame(const Job& job) {
  const Cycle header = std::max(job.entry + pipeline::kQueueCycles, last_footer_ + 1);
  const Cycle first_payload = header + 2;
  Cycle next = header;
  for (const pipeline::Burst& burst : job.bursts) {
    const std::uint32_t quiet = quiet_beats(burst, &burst == &job.bursts.back());
    next = std::max(next, burst.answered) + quiet;
    if (quiet < burst.beats()) next = std::max(next, first_payload) + burst.beats() - quiet;
  }
  last_footer_ = next + (spills(job.bursts.back()) ? 1 : 0);
  queue_.release(1, last_footer_);
  edges_.at(last_footer_ + 1, Callback::to<&Packetizer::finish>(this));
}

void Packetizer::finish() {
  const std::unique_ptr<Job> job = jobs_.pop();
  --accepted_;
  --framed_;
  job->body->count_magic_words();
  job->done(std::move(job->body), job->ok);
}

}  // namespace apevp
