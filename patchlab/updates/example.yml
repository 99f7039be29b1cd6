# Where this lab's updates come from, and which study judges them. Paths start in this folder.
study: nightly      # Its devices, workloads and rounds measure the accepted state against the new one.
inventory: virtual  # Only packages that these hosts, or their image, have are followed.

# Keep `debian`, `redhat` or `windows`: one lab folder follows one system.
debian:
  # - url: https://mirror.example/debian
  #   suite: bookworm
  # - url: https://mirror.example/debian-security
  #   suite: bookworm-security
  #   components: [main, non-free-firmware]
  #   keyring: /usr/share/keyrings/debian-archive-keyring.gpg

redhat:
  # - url: https://mirror.example/almalinux/9/BaseOS/x86_64/os
  #   keyring: RPM-GPG-KEY-AlmaLinux-9

windows:
  # feed: https://api.msrc.microsoft.com/cvrf/v3.0
  # product: Windows Server 2016  # As the feed names it.
  # build: 14393.693              # What the hosts have without any patch.
  # drop_folder: drop             # Put each update's .msu file here,
  # fetch: ./fetch-kb             # or name a command. It is given the KB and a folder to put the file in.

# Updates to leave out, such as one that `patchlab bisect` has blamed. * matches any text.
# withhold: [openssl_*]
