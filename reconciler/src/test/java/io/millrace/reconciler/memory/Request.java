package io.millrace.reconciler.memory;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.ObjectId;

/** A request that is on its way to the API server or the log. The id of a list has no name. */
public record Request(Verb verb, ObjectId id) {
    /** Any request to the log. */
    public static final Request PUBLISH = new Request(Verb.PUBLISH, ObjectId.of("", "", "", ""));

    /** What is asked. {@code STATUS} is any write through a resource cache. */
    public enum Verb {
        GET,
        LIST,
        DRY_RUN,
        APPLY,
        CREATE,
        MERGE,
        DELETE,
        STATUS,
        PUBLISH
    }

    /** Called before each request lands. It may refuse the request, or let anything else happen first. */
    public interface Interceptor {
        void before(Request request) throws ApiException;
    }

    public boolean writesAnObject() {
        return verb == Verb.APPLY || verb == Verb.CREATE || verb == Verb.MERGE || verb == Verb.DELETE;
    }
}
