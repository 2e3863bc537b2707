package io.millrace.cli.audit;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.SubjectStatus;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ShownStatusesTest {
    @Test
    void aSubjectThatANewTopicLacksTwiceIsDeleted() {
        ShownStatuses shown = new ShownStatuses();
        SubjectStatus status = new SubjectStatus();
        assertThat(shown.add("gone", Optional.of(status))).isTrue();
        assertThat(shown.add("late", Optional.of(status))).isTrue();
        assertThat(shown.changesTo(Map.of())).isEmpty();
        assertThat(shown.changesTo(Map.of("late", status)))
                .isEqualTo(Map.of("gone", Optional.empty(), "late", Optional.of(status)));
        assertThat(shown.add("late", Optional.of(status))).isFalse();
        assertThat(shown.add("gone", Optional.empty())).isTrue();
        assertThat(shown.add("gone", Optional.empty())).isFalse();
    }
}
