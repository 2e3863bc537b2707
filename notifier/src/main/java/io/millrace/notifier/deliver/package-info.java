/** Sends what the outbox holds, until each Provider has accepted it or it is given up. */
@NullMarked
package io.millrace.notifier.deliver;

import org.jspecify.annotations.NullMarked;
