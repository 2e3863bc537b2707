package io.millrace.platform.resource;

import io.millrace.schemas.SubjectKey;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Something that is applied. */
public interface Unit extends Managed {

    SubjectKey sourceKey();

    Duration retryInterval();

    /** Whether objects that leave the unit are deleted. */
    boolean prunes();

    List<ObjectId> inventory();

    /** The objects that must be healthy before the unit is ready, given its inventory. */
    List<ObjectId> healthTargets(List<ObjectId> inventory);

    /** The labels that mark an object as this unit's. */
    Map<String, String> ownerLabels();

    /** The field manager that Flux applies this kind's objects as. */
    String fieldManager();
}
