/** What makes a process a service: settings, logs, health and metrics endpoints, and its life cycle. */
@NullMarked
package io.millrace.platform.service;

import org.jspecify.annotations.NullMarked;
