// Build images on each group's agent. The hosts are locked meanwhile, since a build would disturb guests.
withVerdict {
    if (!params.IMAGES.trim()) {
        error('IMAGES is empty. Name the images to build.')
    }
    worst(onEachGroup {
        inLab('Build', [0], '''
            set -f
            for image in $IMAGES; do patchlab image -- "$image"; done''')
        return [outcome: 'passed', text: 'built or reused ' + params.IMAGES]
    })
}
