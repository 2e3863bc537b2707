package io.millrace.healthchecker;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.schemas.SubjectKey;
import java.math.BigInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HintsTest {
    private static final SubjectKey UNIT =
            SampleUnits.unit(1, UnitLedger.Phase.READY).key();
    private static final ObjectId MAP = ObjectId.of("v1", "ConfigMap", "shop", "settings");
    private final Hints hints = new Hints();

    @ParameterizedTest
    @CsvSource({"6, 7, false", "8, 5, true", "0, 5, true", "5, 0, true"})
    void aHintIsNewsUnlessTheLastReadHasSeenItsVersion(long first, long second, boolean news) {
        hints.note(UNIT, MAP, BigInteger.valueOf(first));
        hints.note(UNIT, MAP, BigInteger.valueOf(second));
        assertThat(hints.any(UNIT, id -> BigInteger.valueOf(7))).isEqualTo(news);
        assertThat(hints.take(UNIT)).hasSize(news ? 1 : 0);
    }

    @Test
    void whatARunHasMadeCountsOnceAndOnlyForThatRun() {
        hints.made(UNIT, "u.1", MAP);
        assertThat(hints.takeMade(UNIT, "u.2")).isEmpty();
        hints.made(UNIT, "u.2", MAP);
        assertThat(hints.takeMade(UNIT, "u.2")).containsExactly(MAP);
        assertThat(hints.takeMade(UNIT, "u.2")).isEmpty();
    }
}
