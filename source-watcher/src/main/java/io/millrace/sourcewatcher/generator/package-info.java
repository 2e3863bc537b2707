/** Makes the ExternalArtifacts of an ArtifactGenerator. */
@NullMarked
package io.millrace.sourcewatcher.generator;

import org.jspecify.annotations.NullMarked;
