/** The health of one object, by kstatus's rules: pure functions of the object and the time. */
@NullMarked
package io.millrace.platform.rules;

import org.jspecify.annotations.NullMarked;
