//! The grid on a real nats-server, and `load` and `fuzz`, through the real binary.

#[path = "grid/cluster.rs"]
mod cluster;
#[path = "grid/failures.rs"]
mod failures;
#[path = "grid/fuzz.rs"]
mod fuzz;
#[path = "grid/load.rs"]
mod load;
#[allow(dead_code, unused_imports)]
mod phones;
#[path = "grid/runs.rs"]
mod runs;
mod support;
