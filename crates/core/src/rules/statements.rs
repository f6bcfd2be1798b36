//! What holds.

#[cfg(test)]
mod tests;
