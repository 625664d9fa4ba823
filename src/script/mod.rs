//! Variables and JavaScript expressions.
