/** The services' one HTTP client, with its deadlines, size limits, TLS, proxies and address checks. */
@NullMarked
package io.millrace.platform.http;

import org.jspecify.annotations.NullMarked;
