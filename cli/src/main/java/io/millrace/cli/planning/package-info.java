/** {@code millrace plan}: renders a base commit and the working tree, and tells what merging would change. */
@NullMarked
package io.millrace.cli.planning;

import org.jspecify.annotations.NullMarked;
