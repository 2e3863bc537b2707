/** Users' CEL expressions. */
@NullMarked
package io.millrace.platform.cel;

import org.jspecify.annotations.NullMarked;
