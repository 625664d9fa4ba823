//! Runs flows on other machines, through NATS JetStream.
