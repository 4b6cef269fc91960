controllers:
    resource: ../src/NfeController.php
    type: annotation
