package io.millrace.audit.archive;

import io.millrace.audit.Gap;
import io.millrace.audit.History;
import io.millrace.audit.Replay;
import io.millrace.schemas.Event;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.zip.ZipException;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Compares the records of an archive, or of the live log, with the archive's signed index. */
public final class Verification {
    /** Records in a row that have one problem: altered, removed, added, reordered or expired. */
    public record Mismatch(
            String in,
            String problem,
            @Nullable String topic,
            @Nullable Integer partition,
            @Nullable Long from,
            @Nullable Long to) {
        /** Retention looks the same as a deletion of a partition's oldest records. */
        public boolean isExpiry() {
            return problem.equals("expired");
        }
    }

    private final String in;
    private final RecordIndex index;
    private final Map<RecordIndex.Partition, BitSet> seen = new HashMap<>();
    private final Map<RecordIndex.Partition, Long> starts = new HashMap<>();
    private final Map<RecordIndex.Partition, List<Mismatch>> mismatches = new LinkedHashMap<>();

    private Verification(String in, Archive archive) throws IOException {
        this.in = in;
        this.index = archive.index();
    }

    public static List<Mismatch> ofArchive(Archive archive) throws IOException {
        Verification check = new Verification("archive", archive);
        boolean whole = true;
        try {
            archive.records(record -> {
                if (!check.compare(record)) {
                    check.note("added", RecordIndex.Partition.of(record), record.offset());
                }
                return true;
            });
        } catch (ZipException | EOFException e) {
            whole = false;
        }
        List<Mismatch> found = check.finish();
        if (!whole || (found.isEmpty() && !archive.isIntact(ArchiveManifest.RECORDS))) {
            found.add(0, new Mismatch("archive", whole ? "reordered" : "damaged", null, null, null, null));
        }
        return found;
    }

    /** Records that were written since the export, or that its filters left out, are no mismatch. */
    public static List<Mismatch> ofLog(Archive archive, History log) throws IOException {
        Verification check = new Verification("log", archive);
        log.read(new Replay.Sink() {
            @Override
            public void accept(Event event) {}

            @Override
            public void record(ConsumerRecord<byte[], byte[]> record, @Nullable Event event) {
                RecordIndex.Column column = check.index.columns.get(RecordIndex.Partition.of(record));
                if (!check.compare(record)
                        && archive.manifest().scope().isEmpty()
                        && column != null
                        && record.offset() < column.offset(column.size() - 1)) {
                    check.note("added", RecordIndex.Partition.of(record), record.offset());
                }
            }

            @Override
            public void gap(Gap gap) {
                if (gap.isAtTheStart()) {
                    check.starts.put(new RecordIndex.Partition(gap.topic(), gap.partition()), gap.to());
                }
            }
        });
        return check.finish();
    }

    /** Returns whether the index has a place for the record, which no other has taken. */
    private boolean compare(ConsumerRecord<byte[], byte[]> record) {
        RecordIndex.Partition place = RecordIndex.Partition.of(record);
        RecordIndex.Column column = index.columns.get(place);
        int at = column == null ? -1 : column.find(record.offset());
        BitSet taken = seen.computeIfAbsent(place, unused -> new BitSet());
        if (column == null || at < 0 || taken.get(at)) {
            return false;
        }
        taken.set(at);
        if (!column.matches(at, index.digest(Frames.write(record)))) {
            note("altered", place, record.offset());
        }
        return true;
    }

    private List<Mismatch> finish() {
        index.columns.forEach((place, column) -> {
            BitSet taken = seen.getOrDefault(place, new BitSet());
            for (int at = taken.nextClearBit(0); at < column.size(); at = taken.nextClearBit(at + 1)) {
                note(
                        column.offset(at) < starts.getOrDefault(place, 0L) ? "expired" : "removed",
                        place,
                        column.offset(at));
            }
        });
        return mismatches.values().stream().flatMap(List::stream).collect(Collectors.toCollection(ArrayList::new));
    }

    private void note(String problem, RecordIndex.Partition place, long offset) {
        List<Mismatch> found = mismatches.computeIfAbsent(place, unused -> new ArrayList<>());
        Mismatch last = found.isEmpty() ? null : found.get(found.size() - 1);
        boolean continues = last != null && last.problem().equals(problem) && Objects.equals(last.to(), offset - 1);
        found.add(new Mismatch(
                in,
                problem,
                place.topic(),
                place.partition(),
                continues ? found.remove(found.size() - 1).from() : Long.valueOf(offset),
                offset));
    }
}
