package io.millrace.platform.resource;

/** Annotations that Kubernetes writes for itself. */
public final class Annotations {
    /** The Deployment controller writes this with the status, at each rollout. */
    public static final String ROLLOUT_NUMBER = "deployment.kubernetes.io/revision";

    private Annotations() {}
}
