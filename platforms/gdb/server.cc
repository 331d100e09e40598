#include "platforms/gdb/server.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "platforms/config/input_error.h"

namespace apevp::gdb {
namespace {

constexpr int kSocketFlags = SOCK_CLOEXEC | SOCK_NONBLOCK;
constexpr std::chrono::milliseconds kGlanceGap{10};

void turn_on(int socket, int level, int option) {
  const int on = 1;
  setsockopt(socket, level, option, &on, sizeof on);
}

bool may_retry() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

Server::Server(std::uint16_t port, rsp::Target& target, std::function<bool()> abandoned)
    : target_(target),
      abandoned_(std::move(abandoned)),
      listener_(socket(AF_INET, SOCK_STREAM | kSocketFlags, 0)) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  address.sin_port = htons(port);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  turn_on(listener_, SOL_SOCKET, SO_REUSEADDR);
  if (bind(listener_, generic, size) != 0 || listen(listener_, SOMAXCONN) != 0 ||
      getsockname(listener_, generic, &size) != 0) {
    const std::string cause = std::strerror(errno);
    close(listener_);
    throw InputError(fmt::format(
        "--gdb: cannot listen on 127.0.0.1:{}: {}; port 0 picks a free one", port, cause));
  }
  port_ = ntohs(address.sin_port);
}

Server::~Server() {
  hang_up();
  close(listener_);
}

bool Server::glance() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_glance_) return false;
  next_glance_ = now + kGlanceGap;
  take_input(0);
  return true;
}

void Server::take_input(int timeout_ms) {
  if (abandoned_()) return hang_up();
  std::array<pollfd, 2> sockets{{{connection_, POLLIN, 0}, {listener_, POLLIN, 0}}};
  if (poll(sockets.data(), sockets.size(), timeout_ms) <= 0) return;
  // The old debugger's end must be seen first, or the new one would be turned away.
  if (sockets[0].revents != 0) return receive();
  accept_debugger();
}

void Server::accept_debugger() {
  const int accepted = accept4(listener_, nullptr, nullptr, kSocketFlags);
  if (accepted < 0) return;
  if (session_) {
    close(accepted);
    return;
  }
  connection_ = accepted;
  turn_on(connection_, IPPROTO_TCP, TCP_NODELAY);
  session_.emplace(target_, [this](std::string_view bytes) { send(bytes); });
}

void Server::receive() {
  std::array<char, 4096> bytes{};
  const ssize_t count = recv(connection_, bytes.data(), bytes.size(), 0);
  if (count < 0 && may_retry()) return;
  if (count <= 0 || !session_) return hang_up();
  session_->receive({bytes.data(), static_cast<std::size_t>(count)});
  has_met_debugger_ = has_met_debugger_ || session_->has_begun();
  if (is(rsp::Session::State::kDetached)) hang_up();
}

// A connection that has failed shows as such in the next `receive`.
void Server::send(std::string_view bytes) {
  while (!bytes.empty() && !abandoned_()) {
    const ssize_t count = ::send(connection_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (may_retry()) {
      pollfd room{connection_, POLLOUT, 0};
      poll(&room, 1, kPatienceMs);
    } else {
      return;
    }
  }
}

void Server::hang_up() {
  if (!session_) return;
  session_.reset();
  close(connection_);
  connection_ = -1;
}

}  // namespace apevp::gdb
