/** Folders, and streams with a limit. */
@NullMarked
package io.millrace.platform.files;

import org.jspecify.annotations.NullMarked;
