/** The notifier: routes events to Alerts, and delivers them from a durable outbox. */
@NullMarked
package io.millrace.notifier;

import org.jspecify.annotations.NullMarked;
