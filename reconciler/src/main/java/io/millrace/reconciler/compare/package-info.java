/** Pure functions on objects: their order, their differences, their secrets, and who may delete them. */
@NullMarked
package io.millrace.reconciler.compare;

import org.jspecify.annotations.NullMarked;
