package io.millrace.e2e;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.ResourceAccessMode;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.api.parallel.ResourceLockTarget;

/** The tests of this class take the shared {@link Rig} or a {@link Team} on it, and run beside other tests. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(Rig.Shared.class)
@ResourceLock(value = Rig.LOCK, mode = ResourceAccessMode.READ, target = ResourceLockTarget.CHILDREN)
@interface OnRig {}
