package io.millrace.healthchecker.decide;

import io.millrace.events.Holdback;
import io.millrace.platform.resource.ObjectId;
import java.util.List;
import java.util.Map;

/**
 * What one poll of a unit's workloads found.
 *
 * @param intents for each object that exists, a text that changes whenever it is asked to become something else
 * @param stuck whether a pod of one of them cannot start, so that waiting is unlikely to help
 * @param watched whether a change of any of them would be told of
 */
public record HealthSnapshot(
        int checked, List<Holdback> holdbacks, Map<ObjectId, String> intents, boolean stuck, boolean watched) {}
