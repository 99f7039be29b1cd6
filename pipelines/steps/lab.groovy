// Work on the agents of the host groups.
// Every shell script is in single quotes: parameters reach it as environment variables, never as code.

// Runs `work` on the agent of each host group at once, and returns each group's result.
Map onEachGroup(Closure work) {
    Map results = [:]
    Map branches = [:]
    List known = env.PATCHLAB_GROUPS.tokenize(' ')
    List chosen = (params.HOST_GROUPS ?: '').tokenize(' ,') ?: known
    for (String each in chosen) {
        String group = each
        if (!known.contains(group)) {
            error("There is no host group ${group}. The groups are: ${env.PATCHLAB_GROUPS}")
        }
        branches[group] = { results[group] = orBroken { onGroup(group, work) } }
    }
    parallel(branches)
    return results
}

// With the time, since a rebuilt controller counts from 1 again, and would take an old run for this one.
String buildName() {
    return "${env.JOB_BASE_NAME}-${env.BUILD_NUMBER}-${currentBuild.startTimeInMillis}"
}

Map onGroup(String group, Closure work) {
    Map result = null
    String name = buildName() + '-' + group
    timeout(time: params.HOURS.toInteger(), unit: 'HOURS') {
        // By label: a mistyped resource name would silently lock nothing.
        lock(label: 'patchlab-' + group) {
            // The archive lies in the lab folder, so after a lost agent the next try resumes it.
            retry(count: 3, conditions: [agent(), nonresumable()]) {
                node('patchlab-' + group) {
                    withEnv(['GROUP=' + group, 'NAME=' + name, 'OUT=runs/' + name]) {
                        deleteDir()
                        try {
                            result = work()
                        } finally {
                            keep(group)
                        }
                    }
                }
            }
        }
    }
    return result
}

// Runs a script in the agent's lab folder, and returns its status. Any but the `expected` is a broken lab.
int inLab(String doing, List expected, String script) {
    int status = -1
    stage(doing) {
        withSecrets(doing) {
            // -1 says that the agent restarted under the script.
            for (int tries = 0; status == -1 && tries < 3; tries++) {
                status = sh(returnStatus: true, label: doing, script: 'cd "$PATCHLAB_LAB"\nmkdir -p runs\n' + script)
            }
        }
    }
    if (!expected.contains(status)) {
        error("${doing} failed with exit status ${status}. See the console output.")
    }
    return status
}

Map measure(String study) {
    withEnv(['STUDY=' + study, 'STARTED_MS=' + currentBuild.startTimeInMillis]) {
        // UNTIL counts from the build's start, or a run that starts or resumes late would take a whole day more.
        // -u makes plain calendar sums, since a change to summer time skips some local times.
        // A run that outlived its agent's connection still holds the lock.
        inLab('Run', [0, 4], '''
            started=$((STARTED_MS / 1000))
            day=$(date -d "@$started" +%F)
            clock=$(date -d "@$started" +%H%M)
            [ "$(date -u -d "$day ${UNTIL:-}" +%H%M)" -gt "$clock" ] || day=$(date -u -d "$day tomorrow" +%F)
            flock "$OUT.lock" patchlab run --or-resume --out="$OUT" --inventory="$PATCHLAB_INVENTORY" \
                --limit="$GROUP" ${ROUNDS:+"--rounds=$ROUNDS"} ${UNTIL:+"--until=$day $UNTIL"} -- "$STUDY"''')
        inLab('Sign', [0], '[ -z "${PATCHLAB_SIGNING_KEY:-}" ] || patchlab sign "$OUT"')
    }
    return [outcome: 'passed', text: '']
}

// Runs a script that writes a command's JSON to $ANSWER, and returns that.
Map ask(String doing, List expected, String script) {
    withEnv(['ANSWER=' + pwd() + '/answer.json']) {
        inLab(doing, expected, script)
    }
    return readJSON(file: 'answer.json', returnPojo: true)
}

// By tar, since `patchlab pack` refuses the unfinished archive that a failed run leaves.
void keep(String group) {
    sh(label: 'Keep the archive', script: '''
        mkdir -p archives
        [ ! -e "$PATCHLAB_LAB/$OUT/data/run.json" ] || tar -czf "archives/$NAME.tar.gz" -C "$PATCHLAB_LAB/runs" "$NAME"
        [ ! -e "$PATCHLAB_LAB/$OUT/bagit.txt" ] || touch "archives/$NAME.tar.gz.sealed"''')
    archiveArtifacts(artifacts: 'archives/*.tar.gz', allowEmptyArchive: true)
    stash(name: group, includes: 'archives/*', allowEmpty: true)
}
