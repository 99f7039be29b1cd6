// Runs every night, since `discover` knows of Patch Tuesday and of out-of-band updates alike.
withVerdict {
    Map discovered = [:]
    Map groups = onEachGroup {
        // Not again after a lost agent: the run may still hold the hosts, and must keep its updates.
        Map found = discovered[env.GROUP] ?: ask('Discover', [0, 1], '''
            echo '{"status": "failed", "summary": "discover failed. See the console output."}' >"$ANSWER"
            json=$(patchlab discover --json --inventory="$PATCHLAB_INVENTORY" --limit="$GROUP") || [ -n "$json" ]
            printf '%s' "$json" >"$ANSWER"''')
        discovered[env.GROUP] = found
        if (found.status != 'pending') {
            return [outcome: found.status == 'nothing-new' ? 'idle' : 'broken', text: found.summary]
        }
        if (found.objections) {  // Another run could only pass by luck.
            return [outcome: 'regressed', text: found.summary]
        }
        measure('patch-tuesday')
        int gate = inLab('Gate', [0, 3, 4, 5], 'patchlab gate --brief "$OUT"')
        String text = found.summary
        if (gate == 3 && params.BISECT) {
            text += '\n' + ask('Bisect', [0, 4, 5], '''
                flock "$OUT.lock" patchlab bisect --json --inventory="$PATCHLAB_INVENTORY" "$OUT" >"$ANSWER"''').summary
        }
        return [outcome: 'passed', text: text]
    }
    List measured = []
    for (String group in groups.keySet()) {
        if (groups[group].outcome == 'passed') {
            measured.add(group)
        }
    }
    if (!measured && worst(groups).outcome == 'regressed') {
        return worst(groups)
    }
    Map verdict = judge(groups)
    if (verdict.outcome != 'passed' || !params.ACCEPT) {
        return verdict
    }
    // Only now, when all groups have passed together. Those that share a lab folder are accepted as one.
    Map rulings = [:]
    for (String each in measured) {
        String group = each
        timeout(time: params.HOURS.toInteger(), unit: 'HOURS') {
            node('patchlab-' + group) {
                withEnv(['BUILD=' + buildName()]) {
                    Map ruling = ask('Accept', [0, 3, 4, 5], '''
                        patchlab accept --json --by="$BUILD_URL" "runs/$BUILD"-*/ >"$ANSWER"''')
                    rulings[group] = [outcome: ruling.outcome, text: (ruling.objections + [ruling.summary]).join('\n')]
                }
            }
        }
    }
    Map accepted = worst(rulings)
    return [outcome: accepted.outcome, text: verdict.text + '\n' + accepted.text]
}
