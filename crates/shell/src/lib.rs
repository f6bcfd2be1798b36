//! Reads Bash and follows it for given variables, without running anything.
