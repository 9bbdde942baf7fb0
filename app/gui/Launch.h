#pragma once

namespace netsmith {

class Backends;

/// Reads the application's arguments, runs the window, and returns the exit status.
int launch(const Backends& backends);

} // namespace netsmith
