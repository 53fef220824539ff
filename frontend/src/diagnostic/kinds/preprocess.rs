//! What the lexer and the preprocessor report.

use crate::diagnostic::Group;

kinds! {
    UNTERMINATED_COMMENT = error("unterminated-comment");
    UNTERMINATED_LITERAL = error("unterminated-literal");
    STRAY_CHARACTER = error("stray-character");

    UNKNOWN_PREPROCESSING_DIRECTIVE = error("unknown-preprocessing-directive");
    MALFORMED_PREPROCESSING_DIRECTIVE = error("malformed-preprocessing-directive");
    UNBALANCED_CONDITIONAL = error("unbalanced-conditional");
    INVALID_CONDITION = error("invalid-condition");
    ERROR_DIRECTIVE = error("error-directive");
    FILE_NOT_FOUND = error("file-not-found");
    FILE_UNREADABLE = error("file-unreadable");
    INVALID_MACRO_DEFINITION = error("invalid-macro-definition");
    UNTERMINATED_MACRO_CALL = error("unterminated-macro-call");
    MACRO_ARGUMENT_COUNT = error("macro-argument-count");
    INVALID_PASTE = error("invalid-paste");
    PREPROCESSOR_LIMIT = error("preprocessor-limit");
    PRAGMA_NOT_IMPLEMENTED = error("pragma-not-implemented");

    WARNING_DIRECTIVE = warning("warning-directive", "cpp", Group::Default);
    MACRO_REDEFINED = warning("macro-redefined", "macro-redefined", Group::Default);
    EXTRA_TOKENS = warning("extra-tokens", "endif-labels", Group::Default);
    IGNORED_DIRECTIVE = warning("ignored-directive", "unknown-pragmas", Group::Default);
}
