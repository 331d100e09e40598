// Ctrl-C and SIGTERM as a request to stop, so that finished work is kept.
#pragma once

namespace apevp::interrupt {

/// From now on the first SIGINT or SIGTERM is only noted, and a second ends the process. So call it
/// where a loop starts that looks at `requested`. `notify` runs in the handler of the first. A
/// signal that the process was started to ignore stays ignored.
void catch_signals(void (*notify)() = nullptr);
bool requested();
/// The signal that was noted, or 0.
int signal();
/// Notes a signal that another rank has caught.
void note(int signal);
/// Ends the process as the signal would have, so that a shell loop around it stops too.
[[noreturn]] void end_by(int signal);

}  // namespace apevp::interrupt
