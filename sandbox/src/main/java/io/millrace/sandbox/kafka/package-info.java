/** An embedded KRaft broker and a small schema registry. */
@NullMarked
package io.millrace.sandbox.kafka;

import org.jspecify.annotations.NullMarked;
