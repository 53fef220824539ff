//! The entry points and descriptors that compiled code and the runtime share.
