// The nightly regression run: the accepted state against whatever is pending, also when nothing is.
withVerdict {
    Map discovered = [:]
    judge(onEachGroup {
        // Not again after a lost agent: the run may still hold the hosts, and must keep its updates.
        if (!discovered[env.GROUP]) {
            inLab('Discover', [0], '''
                [ ! -e patch-tuesday.yml ] || patchlab discover --inventory="$PATCHLAB_INVENTORY" --limit="$GROUP"''')
            discovered[env.GROUP] = true
        }
        measure(params.STUDY)
    })
}
