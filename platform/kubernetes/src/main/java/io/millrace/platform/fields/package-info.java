/** The fields of an object: who manages them, which may be shown, and whether they are still as applied. */
@NullMarked
package io.millrace.platform.fields;

import org.jspecify.annotations.NullMarked;
