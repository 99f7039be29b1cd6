// Jenkins's credentials, as the variables that patchlab reads.

boolean configured(String secret) {
    return (env.PATCHLAB_SECRETS ?: '').tokenize(' ').contains(secret)
}

void withSecrets(Closure work) {
    List bindings = []
    Map texts = ['bmc-password': 'PATCHLAB_BMC_PASSWORD', 'store-key-id': 'AWS_ACCESS_KEY_ID',
        'store-key': 'AWS_SECRET_ACCESS_KEY']
    Map files = ['vault-password': 'ANSIBLE_VAULT_PASSWORD_FILE', 'signing-key': 'PATCHLAB_SIGNING_KEY']
    for (String name in (env.PATCHLAB_SECRETS ?: '').tokenize(' ')) {
        if (texts[name]) {
            bindings.add(string(credentialsId: 'patchlab-' + name, variable: texts[name]))
        } else if (files[name]) {
            bindings.add(file(credentialsId: 'patchlab-' + name, variable: files[name]))
        }
    }
    withCredentials(bindings, work)
}
