import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import se.sics.mspsim.config.MSP430f1611Config;
import se.sics.mspsim.core.EmulationLogger.WarningMode;
import se.sics.mspsim.core.MSP430;
import se.sics.mspsim.core.MSP430Config;
import se.sics.mspsim.util.ComponentRegistry;

/**
 * Lets mspsim.py drive mspsim. A request is a line: a verb, then decimal numbers. So is its reply: "ok" and numbers,
 * or "fault", an address and the cause.
 */
public class MspsimBridge {
    private static final int PC = 0, SP = 1;

    // The same hash as the native simulator's, so that the two paths can be compared.
    private static final long PATH_BASIS = 0xCBF29CE484222325L, PATH_PRIME = 0x100000001B3L;

    private final List<MSP430> cpus = new ArrayList<>();

    public static void main(String[] arguments) throws IOException {
        PrintStream replies = System.out;
        System.setOut(new PrintStream(OutputStream.nullOutputStream())); // mspsim talks there too
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        MspsimBridge bridge = new MspsimBridge();
        replies.println("ok");
        for (String line; (line = requests.readLine()) != null; ) {
            String[] words = line.split(" ");
            replies.println(bridge.serve(words[0], Arrays.stream(words).skip(1).mapToLong(Long::parseLong).toArray()));
        }
    }

    private String serve(String verb, long[] n) {
        if (verb.equals("new")) {
            return create((int) n[0], (int) n[1]);
        }
        MSP430 cpu = cpus.get((int) n[0]);
        switch (verb) {
            case "read":
                return ok(Arrays.stream(cpu.memory, (int) n[1], (int) (n[1] + n[2])).mapToLong(b -> b & 0xFF));
            case "write":
                for (int i = 2; i < n.length; i++) {
                    cpu.memory[(int) n[1] + i - 2] = (int) n[i];
                }
                return "ok";
            case "run":
                return run(cpu, n[1], n[2], Arrays.copyOfRange(n, 3, n.length));
            default:
                throw new IllegalArgumentException(verb);
        }
    }

    /** An F1611 whose flash starts where the given RAM ends. The real one has a gap there. */
    private String create(int ramStart, int ramEnd) {
        MSP430Config config = new MSP430f1611Config();
        config.ramConfig(ramStart, ramEnd - ramStart);
        config.mainFlashConfig(ramEnd, 0x10000 - ramEnd);
        MSP430 cpu = new MSP430(0, new ComponentRegistry(), config);
        cpu.getLogger().setDefaultWarningMode(WarningMode.EXCEPTION);
        cpus.add(cpu);
        return ok(LongStream.of(cpus.size() - 1));
    }

    private static String run(MSP430 cpu, long returnAddress, long limit, long[] registers) {
        for (int r = 0; r < registers.length; r++) {
            cpu.writeRegister(r, (int) registers[r]);
        }
        long start = cpu.cycles, instructions = 0, lowestSp = cpu.reg[SP], path = PATH_BASIS;
        for (int pc; (pc = cpu.reg[PC]) != returnAddress; instructions++) {
            if (instructions == limit) {
                return fault(pc, "runaway: no return after " + limit + " instructions");
            }
            try {
                if (cpu.emulateOP(-1) < 0) {
                    return fault(pc, "the CPU has stopped");
                }
            } catch (RuntimeException error) {
                return fault(pc, error.getMessage() != null ? error.getMessage() : error.toString());
            }
            path = (path ^ pc) * PATH_PRIME;
            lowestSp = Math.min(lowestSp, cpu.reg[SP]);
        }
        LongStream counts = LongStream.of(cpu.cycles - start, instructions, lowestSp, path);
        return ok(LongStream.concat(counts, Arrays.stream(cpu.reg).asLongStream()));
    }

    private static String ok(LongStream numbers) {
        return numbers.mapToObj(Long::toUnsignedString).collect(Collectors.joining(" ", "ok ", ""));
    }

    private static String fault(int address, String cause) {
        return "fault " + address + " " + cause.replaceAll("\\s+", " ");
    }
}
