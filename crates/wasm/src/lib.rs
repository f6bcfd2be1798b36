//! The review as a JavaScript package.
