/** Access to the Kubernetes API: cached resources of our own kinds, and raw objects under a unit's identity. */
@NullMarked
package io.millrace.platform.cluster;

import org.jspecify.annotations.NullMarked;
