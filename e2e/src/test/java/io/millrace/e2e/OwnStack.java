package io.millrace.e2e;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.parallel.ResourceLock;

/**
 * A slow class that runs a whole stack in place of the shared rig. Such classes run one at a time. They start last, to
 * use the processors while the tests that are {@link Alone} wait for their services.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Slow
@Order(Integer.MAX_VALUE)
@ResourceLock("own stack")
@interface OwnStack {}
