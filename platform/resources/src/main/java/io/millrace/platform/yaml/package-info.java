/** Reads YAML as kubectl does, within limits. */
@NullMarked
package io.millrace.platform.yaml;

import org.jspecify.annotations.NullMarked;
