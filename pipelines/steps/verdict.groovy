// A build's outcome, and telling people of it. This file comes first in each job's script.
import groovy.json.JsonOutput

// Runs `work`, which returns an outcome and a text, and then colours the build and tells people.
void withVerdict(Closure work) {
    Map verdict = null
    timestamps {
        verdict = orBroken(work)
        Map results = [regressed: 'UNSTABLE', inconclusive: 'NOT_BUILT', invalid: 'FAILURE', broken: 'FAILURE']
        currentBuild.result = results[verdict.outcome] ?: 'SUCCESS'
        currentBuild.description = verdict.outcome
        echo verdict.text
        if (verdict.outcome != 'idle') {
            announce(verdict)
        }
    }
}

Map orBroken(Closure work) {
    try {
        return work()
    } catch (Exception failure) {
        return [outcome: 'broken', text: failure.getMessage() ?: 'aborted, or out of time']
    }
}

void announce(Map verdict) {
    String subject = "${env.JOB_BASE_NAME} #${env.BUILD_NUMBER}: ${verdict.outcome}"
    String body = "${verdict.text}\n${env.BUILD_URL}"
    try {
        if (env.PATCHLAB_MAIL_TO) {
            mail(to: env.PATCHLAB_MAIL_TO, subject: subject, body: body)
        }
    } finally {
        if (configured('webhook')) {
            Map message = [outcome: verdict.outcome, url: env.BUILD_URL, text: subject + '\n' + body]
            withCredentials([string(credentialsId: 'patchlab-webhook', variable: 'WEBHOOK')]) {
                httpRequest(url: env.WEBHOOK, httpMode: 'POST', contentType: 'APPLICATION_JSON_UTF8',
                    requestBody: JsonOutput.toJson(message), quiet: true, timeout: 60)
            }
        }
    }
}

// The worst of several results, with all their texts.
Map worst(Map results) {
    List outcomes = []
    List lines = []
    for (String name in results.keySet()) {
        outcomes.add(results[name].outcome)
        if (results[name].text) {
            lines.add(name + ': ' + results[name].text)
        }
    }
    for (String outcome in ['broken', 'invalid', 'regressed', 'inconclusive', 'passed', 'idle']) {
        if (outcomes.contains(outcome)) {
            return [outcome: outcome, text: lines.join('\n')]
        }
    }
}
