package io.millrace.platform.resource;

import io.millrace.schemas.SubjectKey;

/**
 * Something that must be ready before a unit runs.
 *
 * @param group its API group; empty when the kind alone names it
 * @param readyExpr a CEL expression that replaces the usual test; empty for none
 */
public record Dependency(String group, SubjectKey key, String readyExpr) {}
