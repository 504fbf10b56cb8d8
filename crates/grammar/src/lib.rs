//! Rule extraction and the rule store of hiero.
