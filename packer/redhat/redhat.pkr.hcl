# Anaconda installs from the ISO alone, with no way out to the network. It finds ks.cfg by its disc's label.

locals {
  folder = replace(var.folder, ",", ",,")
}

source "qemu" "image" {
  iso_url          = "${var.folder}/install.iso"
  iso_checksum     = "sha256:${var.iso_sha256}"
  disk_size        = "${var.disk_gib}G"
  accelerator      = var.accelerator
  format           = "qcow2"
  output_directory = "${var.folder}/output"
  vm_name          = "disk.qcow2"
  headless         = true
  machine_type     = "q35"
  memory           = 3072

  qemuargs = [
    ["-cpu", "max"],
    ["-smp", "2"],
    ["-boot", "menu=off"],
    ["-drive", "if=none,id=system,format=qcow2,cache=unsafe,discard=unmap,file=${local.folder}/output/disk.qcow2"],
    ["-drive", "if=none,id=install,format=raw,media=cdrom,file=${local.folder}/install.iso"],
    ["-drive", "if=none,id=kickstart,format=raw,media=cdrom,file=${local.folder}/kickstart.iso"],
    ["-device", "virtio-blk-pci,drive=system,bootindex=0"],
    ["-device", "ide-cd,bus=ide.1,drive=install,bootindex=1"],
    ["-device", "ide-cd,bus=ide.2,drive=kickstart"],
    ["-device", "virtio-net,netdev=user.0"],
    ["-netdev", "user,id=user.0,restrict=on,hostfwd=tcp:127.0.0.1:{{ .SSHHostPort }}-:22"],
  ]

  # The menu's default entry would check the media first, which the checksum has done.
  boot_wait    = "10s"
  boot_command = ["<up><enter>"]

  ssh_username           = "root"
  ssh_private_key_file   = "${var.folder}/build-key"
  ssh_timeout            = "3h"
  ssh_handshake_attempts = 1000
  shutdown_command       = "systemctl poweroff"
}

build {
  sources = ["source.qemu.image"]

  provisioner "shell" {
    script           = "${path.root}/check.sh"
    environment_vars = ["RELEASE=${var.release}"]
  }

  provisioner "file" {
    direction   = "download"
    source      = "/tmp/packages.tsv"
    destination = "${var.folder}/packages.tsv"
  }

  provisioner "shell" {
    script = "${path.root}/../linux/scripts/seal.sh"
  }
}
