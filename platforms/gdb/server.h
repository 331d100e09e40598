#pragma once

#include <chrono>

#include "platforms/rsp/session.h"

namespace apevp::gdb {

/// A TCP port on loopback, and the session of the one debugger that is connected to it.
class Server {
 public:
  /// Port 0 takes any that is free. Once `abandoned` is true, no call waits and no session lasts.
  /// Throws InputError.
  Server(std::uint16_t port, rsp::Target& target, std::function<bool()> abandoned);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  std::uint16_t port() const { return port_; }
  /// Null without a debugger.
  rsp::Session* session() { return session_ ? &*session_ : nullptr; }
  bool is(rsp::Session::State state) const { return session_ && session_->state() == state; }
  /// Whether any connection has carried a well-formed packet.
  bool has_met_debugger() const { return has_met_debugger_; }

  /// Takes what has come, unless it has looked just now. Returns whether it looked.
  bool glance();
  /// Waits a short while for something to come, and takes it.
  void wait() { take_input(kPatienceMs); }

 private:
  static constexpr int kPatienceMs = 100;

  void take_input(int timeout_ms);
  void accept_debugger();
  void receive();
  void send(std::string_view bytes);
  void hang_up();

  rsp::Target& target_;
  std::function<bool()> abandoned_;
  int listener_;
  int connection_ = -1;
  std::uint16_t port_ = 0;
  std::optional<rsp::Session> session_;
  bool has_met_debugger_ = false;
  std::chrono::steady_clock::time_point next_glance_;
};

}  // namespace apevp::gdb
