//! Which addresses pages and requests may reach, and the connections that enforce it.
