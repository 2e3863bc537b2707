/** A serde for Confluent's wire format and schema registry, with Confluent's setting names. */
@NullMarked
package io.millrace.schemas.serde;

import org.jspecify.annotations.NullMarked;
