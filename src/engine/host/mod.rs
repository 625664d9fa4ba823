//! Finding an engine on this host and running it as a confined child process.
