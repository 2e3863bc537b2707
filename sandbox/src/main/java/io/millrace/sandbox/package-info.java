/** What the local servers share: their ports, their data folder, and HTTP on loopback. */
@NullMarked
package io.millrace.sandbox;

import org.jspecify.annotations.NullMarked;
