/** Reads how a Flux installation is set up, from its cluster or from its repository. */
@NullMarked
package io.millrace.cli.flux;

import org.jspecify.annotations.NullMarked;
