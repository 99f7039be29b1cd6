---
argument_specs:
  main:
    short_description: Install what a study needs, and let arms set kernel arguments
    description: Changes nothing on a host whose patchlab_managed is false.
    options:
      provision_only_tools:
        description: For a peer, which is never rebooted or patched. Its boot loader and updates are left alone.
        type: bool
        default: false
      provision_packages:
        description: Packages, by their own names or by those in the role host's vars. One that is present is never upgraded.
        type: list
        elements: str
        default: [fio]
      provision_drivers:
        description: For Windows. By an arm's name for a driver, the SHA-256 of its ZIP file in the patch cache.
        type: dict
        default: {}
      provision_image:
        description: The image that the host runs. Packages that the controller brings come from its mirror.
      provision_record_folder:
        description: A folder on the controller that gets the version and hash of each of those.
